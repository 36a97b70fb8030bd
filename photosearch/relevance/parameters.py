"""Every number that was fitted to photos. `benchmarks/fit.py` writes the values, so do not edit them by hand.

Unless a comment says otherwise they are in the model's logits, which makes them carry over to other models roughly.
"""

import zlib
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Parameters:
    # A photo's bar is a soft maximum of its scores for the background words.
    softness: float = 2.0  # 1 would follow the best word alone, and a large value the average one
    order_bar: float = 0.25  # the share of its bar that a photo loses in the order of results

    # A text is matched with background words by relatedness, which is about 0.4 for two animals and 0.9 for synonyms.
    projection_ridge: float = 0.03  # how much is smoothed away along with a text's language
    sharpness: float = 20.0  # logits for one unit of relatedness
    familiar: float = 0.7  # the relatedness from which one word is read as the background words nearest to it
    familiar_per_word: float = 0.05  # more for each further word, since `red car` says more than `car`

    # Evidence is a photo's score less its bar, less what the text needs.
    need: float = 6.1
    tag_generic: float = -0.27  # a tag needs less for a plain word such as `chair` than for `zebra`
    need_backdrop: float = -2.3  # so does a thing that is seldom the subject
    rare_label: float = 0.99  # more for a vocabulary's hundreds of uncommon labels, and less for its common ones

    # If all photos score alike, the text says little about any of them, and both steps of a search ask for more.
    usual_spread: float = 2.3  # the standard deviation of the evidence for a real subject
    flatness: float = 1.4

    # A search first asks whether the subject is in the library at all.
    gate: float = -2.6
    gate_per_word: float = -0.6  # one detail that the model misses costs a description much evidence
    gate_distinct: float = -1.6  # a word with a few close synonyms is seldom mistaken, and gibberish has none
    # Then it asks which photos match.
    match: float = -1.1
    match_level: float = 0.45  # the share of the best photos' evidence that is added
    match_generic: float = -0.3  # more for a special name, such as `black dog`, whose look-alikes come close

    # An exclusion also catches things that are small or half hidden, so it needs far less than a tag.
    exclusion: float = 1.5
    exclusion_leak: float = 1.7  # the share of the subject's evidence that shows up for a closely related thing

    # For a taught tag, the words that describe its examples must clear a photo's bar by `taught`, and by these terms.
    whitening_ridge: float = 4.0  # as a multiple of the library's mean variance
    taught: float = 4.4
    taught_likeness: float = -22.3  # less for a photo that looks like the examples
    taught_tightness: float = 18.2  # examples that are very like each other are one individual, so more is asked
    correction: float = 32.0  # how far one correction can move the photos that look like it

    @property
    def digest(self) -> str:
        return f"{zlib.crc32(repr(astuple(self)).encode()):08x}"


FITTED = Parameters()
