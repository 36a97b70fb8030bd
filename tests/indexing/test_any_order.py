"""Whatever happens to files, drives and the database, in any order: after a scan the catalog equals the disk, no tag is
lost, none is on a wrong picture, and nothing forgotten has come back.
"""

import io
import itertools
import os
import shutil
from collections import defaultdict

import xxhash
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from PIL import Image
from samples import scene

from photosearch import Library

ROOTS = st.sampled_from(["one", "two"])
PLACES = st.tuples(ROOTS, st.sampled_from(["", "a", "a/b", "c"]))
NAMES = st.sampled_from(["x.png", "y.png", "z.png"])
PICK = st.integers(0, 50)


class Disk(RuleBasedStateMachine):
    """The model. A content is a file's bytes; a picture is a scene, with all its edited versions."""

    def __init__(self, base, tiny_model):
        super().__init__()
        self.base, self.counter = base, itertools.count()
        self.roots = [base / "one", base / "two"]
        self.picture_of = {}  # by content
        self.earlier = {}  # by content: the one that it was edited from
        self.tags = defaultdict(set)  # by content: what it must have
        self.allowed = defaultdict(set)  # by picture: what it may have
        self.scanned = {}  # by path: the content at the last scan, and now at that place or in its renamed folder
        self.away = {}  # the contents of the drives that are unplugged or swapped out, as they were last scanned
        self.drive_in = {root: root.name for root in self.roots}
        self.forgotten = set()  # contents
        for root in self.roots:
            self.create((root.name, ""), "x.png")
        self.library = Library.open(base / "home")
        self.library.index(*self.roots, model=tiny_model, ocr=False, jobs=1)
        self.indexer = self.library.indexer(jobs=1)
        self.scan(deep=True)

    def encoded(self, image, picture):
        image.putpixel((0, 0), tuple(next(self.counter).to_bytes(3)))
        image.save(content := io.BytesIO(), "png")
        self.picture_of[content.getvalue()] = picture
        return content.getvalue()

    def files(self):
        return sorted(path for root in self.roots for path in root.rglob("*.png"))

    def pick(self, number):
        return self.files()[number % len(self.files())]

    def directory(self, place):
        """None on an unplugged drive."""
        if self.drive_in[self.base / place[0]]:
            self.base.joinpath(*place).mkdir(parents=True, exist_ok=True)
            return self.base.joinpath(*place)
        return None

    @rule(place=PLACES, name=NAMES)
    def create(self, place, name):
        """Perhaps over another picture."""
        if directory := self.directory(place):
            picture = next(self.counter)
            (directory / name).write_bytes(self.encoded(scene(picture, (128, 96)), picture))

    @precondition(files)
    @rule(number=PICK, how=st.sampled_from(["in place", "renamed over", "scanned elsewhere first"]), place=PLACES)
    def edit(self, number, how, place):
        path = self.pick(number)
        old = path.read_bytes()
        if old in self.forgotten:
            return
        new = self.encoded(Image.open(io.BytesIO(old)).rotate(90, expand=True), self.picture_of[old])
        self.earlier[new] = old
        second = (how == "scanned elsewhere first" and self.directory(place)) or path.parent
        second = path if how == "in place" else second / "second.png"
        second.write_bytes(new)
        if how == "scanned elsewhere first":
            self.scan(deep=False)
        second.replace(path)

    @precondition(files)
    @rule(number=PICK)
    def revert(self, number):
        if old := self.earlier.get(self.pick(number).read_bytes()):
            self.pick(number).write_bytes(old)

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
        if not (old[1] and source.exists()):
            return
        inside = [path for path in self.scanned if source in path.parents]
        is_free = new[1] and target.parent.exists() and not target.exists()
        if delete:
            shutil.rmtree(source)
            self.scanned = {path: content for path, content in self.scanned.items() if path not in inside}
        elif is_free and self.drive_in[self.base / new[0]] and not target.is_relative_to(source):
            source.rename(target)
            self.scanned |= {target / path.relative_to(source): self.scanned.pop(path) for path in inside}

    @rule(name=ROOTS, drive=st.sampled_from([None, "first", "second"]), leaves_mount_point=st.booleans())
    def unplug_or_swap(self, name, drive, leaves_mount_point):
        self.scan(deep=False)
        root, drive = self.base / name, {"first": name, "second": f"{name} too"}.get(drive)
        if self.drive_in[root]:
            here = [path for path in self.scanned if root in path.parents]
            self.away[self.drive_in[root]] = {self.scanned.pop(path) for path in here}
            root.rename(self.base / f"{self.drive_in[root]}.away")
        elif root.exists():
            root.rmdir()
        self.drive_in[root] = drive
        if (self.base / f"{drive}.away").exists():
            (self.base / f"{drive}.away").rename(root)
            del self.away[drive]
        elif drive or leaves_mount_point:
            root.mkdir()
            self.create((name, ""), "x.png")

    @rule(number=PICK, name=st.sampled_from(["mine", "hers", "ours"]))
    def tag(self, number, name):
        self.scan(deep=False)
        if self.scanned:
            path = sorted(self.scanned)[number % len(self.scanned)]
            self.library.tags.add(name, [path])
            self.tags[self.scanned[path]].add(name)
            self.allowed[self.picture_of[self.scanned[path]]].add(name)

    @rule(number=PICK, whole_folder=st.booleans(), rename=st.sampled_from(["it", "its parent", "nothing"]))
    def forget_and_rename(self, number, whole_folder, rename):
        self.scan(deep=True)
        if not self.scanned:
            return
        path = sorted(self.scanned)[number % len(self.scanned)]
        path = path.parent if whole_folder and path.parent not in self.roots else path
        self.library.forget(path)
        inside = {self.scanned.pop(each) for each in list(self.scanned) if each.is_relative_to(path)}
        matches = self.library.search("", limit=None)
        shown = {self.content_of[match.id] for match in matches}
        assert not any(match.online and match.path.is_relative_to(path) for match in matches)
        self.forgotten |= inside - shown
        renamed = path.parent if rename == "its parent" else path
        if rename != "nothing" and renamed not in self.roots:
            renamed.rename(renamed.with_stem(f"renamed {next(self.counter)}"))
            self.scanned = {each: content for each, content in self.scanned.items() if each.exists()}

    @rule(damage=st.sampled_from([0, -4096, None]))
    def damage_and_restore(self, damage):
        self.indexer.close()
        self.library.close()
        path = self.base / "home" / "library.db"
        path.unlink() if damage is None else os.truncate(path, damage % path.stat().st_size)
        self.library = Library.open(path.parent, repair=True)
        self.indexer = self.library.indexer(jobs=1)
        self.away = {drive: set() for drive in self.away}  # their photos come back when the drives do

    @rule(deep=st.booleans())
    def scan(self, deep):
        """Either as `index` does it, or as the daemon does after an event in each directory."""
        directories = [path for root in self.roots for path in root.rglob("*") if path.is_dir()]
        self.indexer.scan(self.roots + directories, deep=deep)
        self.indexer.run_stages(slow=False)
        self.indexer.finish()
        assert self.library.pending() == 0

        kept_out = set(self.library.status().forgotten) if self.library._db.value("select 1 from forgotten") else set()
        on_disk = {path: path.read_bytes() for path in self.files()}
        matches = self.library.search("", limit=None)
        keys = dict(self.library._db.rows("select id, key from photos"))
        by_key = {xxhash.xxh3_128_digest(content): content for content in self.picture_of}
        self.content_of = {match.id: by_key[keys[match.id]] for match in matches}
        shown = {self.content_of[match.id]: match for match in matches}
        assert shown.keys().isdisjoint(self.forgotten)
        assert shown.keys() >= set().union(*self.away.values())

        now = {}
        for path, content in on_disk.items():
            if content in shown and path in (shown[content].path, *shown[content].also):
                now[path] = content
                assert shown[content].online
            else:
                assert not kept_out.isdisjoint((path, *path.parents)), "it was skipped silently"
        for path, content in now.items():
            if (before := self.scanned.get(path)) and self.picture_of[before] == self.picture_of[content]:
                self.tags[content] |= self.tags[before]
        # A library folder that was emptied looks like an unplugged drive.
        if shown.keys() - on_disk.values() - set().union(*self.away.values()):
            assert any(not list(root.rglob("*.png")) or self.away for root in self.roots)
        for content, match in shown.items():
            assert not match.online or on_disk[match.path] == content
            names = {tag.name for tag in match.tags if tag.source == "user"}
            assert self.tags[content] <= names <= self.allowed[self.picture_of[content]]
        self.scanned = now

    def teardown(self):
        try:
            self.scan(deep=True)
        finally:
            self.indexer.close()
            self.library.close()


def test_no_tag_is_lost_or_misplaced_and_nothing_forgotten_comes_back(tmp_path_factory, tiny_model):
    run_state_machine_as_test(
        lambda: Disk(tmp_path_factory.mktemp("disk"), tiny_model),
        settings=settings(
            max_examples=int(os.environ.get("PHOTOSEARCH_TEST_EXAMPLES", 12)),
            stateful_step_count=50,
            phases=[Phase.generate],
        ),
    )
