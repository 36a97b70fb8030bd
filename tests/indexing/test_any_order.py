"""Whatever happens to the files, in any order, a scan ends with the catalog equal to the disk and every tag kept."""

import io
import itertools
import shutil
from contextlib import closing

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from samples import picture

from photosearch import Library

PLACES = st.tuples(st.sampled_from(["one", "two"]), st.sampled_from(["", "a", "a/b", "c"]))
NAMES = st.sampled_from(["x.png", "y.png", "z.png"])
PICK = st.integers(0, 50)


class Disk(RuleBasedStateMachine):
    """The model: `known` is what the library should hold, path by path, and `tags` what it should say of a content."""

    def __init__(self, base, tiny_model):
        super().__init__()
        self.base = base
        self.roots = [base / "one", base / "two"]
        self.seeds, self.known, self.former, self.tags = itertools.count(), {}, {}, {}
        for root in self.roots:
            root.mkdir()
            self.write(root / "x.png")
        self.library = Library.open(base / "home")
        self.library.index(*self.roots, model=tiny_model, ocr=False, jobs=1)
        self.indexer = self.library.indexer(jobs=1)
        self.scan(deep=True)

    def write(self, path):
        content = io.BytesIO()
        picture(seed=next(self.seeds), size=(16, 16)).save(content, "png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())

    def files(self):
        return sorted(path for root in self.roots for path in root.rglob("*.png"))

    def pick(self, number):
        return self.files()[number % len(self.files())]

    def directory(self, place):
        """None on an unplugged drive."""
        if not (self.base / f"{place[0]}.away").exists():
            self.base.joinpath(*place).mkdir(parents=True, exist_ok=True)
            return self.base.joinpath(*place)
        return None

    @rule(place=PLACES, name=NAMES)
    def create_or_edit(self, place, name):
        if directory := self.directory(place):
            self.write(directory / name)

    @precondition(files)
    @rule(number=PICK, place=PLACES, name=NAMES, how=st.sampled_from([shutil.move, shutil.copy, shutil.copy2]))
    def move_or_copy(self, number, place, name, how):
        if (directory := self.directory(place)) and directory / name != self.pick(number):
            how(self.pick(number), directory / name)

    @precondition(files)
    @rule(number=PICK)
    def delete(self, number):
        self.pick(number).unlink()

    @rule(old=PLACES, new=PLACES, delete=st.booleans())
    def move_or_delete_folder(self, old, new, delete):
        source, target = self.base.joinpath(*old), self.base.joinpath(*new)
        if old[1] and source.exists():
            if delete:
                shutil.rmtree(source)
            elif new[1] and target.parent.exists() and not target.exists() and not target.is_relative_to(source):
                source.rename(target)

    @rule(name=st.sampled_from(["one", "two"]), leaves_mount_point=st.booleans())
    def unplug_or_plug(self, name, leaves_mount_point):
        root, away = self.base / name, self.base / f"{name}.away"
        if away.exists():
            shutil.rmtree(root, ignore_errors=True)
            away.rename(root)
        else:
            root.rename(away)
            if leaves_mount_point:
                root.mkdir()

    @precondition(lambda self: self.known)
    @rule(number=PICK, name=st.sampled_from(["mine", "hers"]))
    def tag(self, number, name):
        path = sorted(self.known)[number % len(self.known)]
        self.library.tags.add(name, [path])
        self.tags[self.known[path]].add(name)

    @rule(deep=st.booleans())
    def scan(self, deep):
        """Either as `index` does it, or as the daemon does after an event in each directory."""
        directories = [path for root in self.roots for path in root.rglob("*") if path.is_dir()]
        self.indexer.scan(self.roots + directories, deep=deep)
        self.indexer.embed()
        self.indexer.finish()

        offline = [root for root in self.roots if not root.exists() or not any(root.iterdir())]
        on_disk = {path: path.read_bytes() for path in self.files()}
        for content in set(on_disk.values()) - self.tags.keys():
            earlier = [self.known[path] for path in on_disk if on_disk[path] == content and path in self.known]
            self.tags[content] = set().union(*(self.tags[each] for each in earlier))
        kept = {path: content for path, content in self.known.items() if not set(offline).isdisjoint(path.parents)}
        matches = self.library.search("", limit=None)
        found = {path: match for match in matches for path in (match.path, *match.also)}
        # An offline file may be dropped only once it has turned up elsewhere.
        assert all(content in on_disk.values() for path, content in kept.items() if path not in found)
        self.known = on_disk | {path: content for path, content in kept.items() if path in found}
        assert found.keys() == self.known.keys()
        assert len(matches) == len(set(self.known.values()))
        for path, content in self.known.items():
            match = found[path]
            assert self.known[match.path] == content
            assert match.online == (content in on_disk.values())
            assert {tag.name for tag in match.tags if tag.source == "user"} >= self.tags[content]
        assert self.library.pending() == 0

    def teardown(self):
        with closing(self.library), closing(self.indexer):
            self.scan(deep=True)


def test_the_catalog_ends_equal_to_the_disk_with_every_tag_kept(tmp_path_factory, tiny_model):
    run_state_machine_as_test(
        lambda: Disk(tmp_path_factory.mktemp("disk"), tiny_model),
        settings=settings(max_examples=12, stateful_step_count=60),
    )
