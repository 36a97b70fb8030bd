-- Format 2. Foreign keys are off while a migration runs, so a table can be rebuilt under its own name.

drop view live_files;
drop view photo_tags;

-- Several drives can take turns at one path.

create table new_directories (
    id integer primary key autoincrement,
    path blob not null,
    displaced integer not null default 0, -- 0, or while another drive is at this path, the id of its drive's top directory
    state text not null default 'online' check (state in ('online', 'offline', 'gone')),
    signature blob,
    mount blob,
    inode integer,
    drive text, -- of a directory where a drive can be swapped: the identity of what lay there
    is_link integer not null default 0,
    ignored integer not null default 0,
    problem text,
    unique (path, displaced)
);
insert into new_directories (id, path, state, signature, mount, is_link, ignored, problem)
select id, path, state, signature, mount, is_link, ignored, problem from directories;
drop table directories;
alter table new_directories rename to directories;
create index directories_displaced on directories (displaced);

-- A file can be `trashed`, as its sidecar says. Format 1 did not look for that, so Takeout's sidecars are read again,
-- and so are those that it gave up on.

create table new_files (
    id integer primary key autoincrement,
    directory_id integer not null references directories,
    name blob not null,
    stem blob not null,
    size integer not null,
    mtime_ns integer not null,
    ctime_ns integer not null,
    inode integer not null,
    state text not null check (state in ('pending', 'indexed', 'failed', 'cloud', 'trashed')),
    reason text,
    missing_since integer,
    photo_id integer references photos,
    sidecar_names text not null default '[]',
    sidecar_stamp blob,
    sidecar_stale integer not null default 0, -- 1: to be read; 2: to be tried again, after an I/O error
    sidecar_metadata text,
    sidecar_problem text,
    unique (directory_id, name)
);
insert into new_files select * from files;
update new_files set sidecar_stale = 1 where sidecar_names like '%.json"%' or sidecar_problem is not null;
delete from sqlite_sequence where name = 'new_files';
update sqlite_sequence set name = 'new_files' where name = 'files';
drop table files;
alter table new_files rename to files;
create index files_by_photo on files (photo_id, mtime_ns);
create index files_by_inode on files (inode);
create index files_by_stem on files (directory_id, stem);
create index files_pending on files (mtime_ns) where state = 'pending' and missing_since is null;
create index files_missing on files (missing_since) where missing_since is not null;
create index files_in_cloud on files (id) where state = 'cloud';
create index files_trashed on files (id) where state = 'trashed';
create index files_with_stale_sidecars on files (id) where sidecar_stale;
create index files_with_problems on files (id) where reason is not null or sidecar_problem is not null;

-- The files that put a photo into the library, online or not.
create view live_files as
select * from files where photo_id is not null and missing_since is null and state not in ('failed', 'trashed');

-- One row for each photo and stage takes the place of each stage's own flag.

create table stage_runs (
    photo_id integer not null references photos on delete cascade,
    stage text not null,
    version integer not null default 0,
    problem text,
    is_postponed integer not null default 0,
    primary key (photo_id, stage)
) without rowid;
insert into state values ('stages', '["embedding", "metadata", "tags", "text"]');
insert into stage_runs (photo_id, stage, version, problem)
select id, stage, case stage when 'tags' then tagged when 'text' then text_done else 1 end,
    iif(stage = 'text', (select problem from texts where photo_id = photos.id), null)
from photos, (select 'embedding' as stage union select 'metadata' union select 'tags' union select 'text')
where media is not null order by 1, 2;
create index stage_runs_by_version on stage_runs (stage, version, is_postponed);
create index stage_runs_with_problems on stage_runs (photo_id) where problem is not null;
create index stage_runs_postponed on stage_runs (photo_id) where is_postponed;
update state set value = '1' || substr(value, 6) where key = 'tagged_with' and value like '0.1.0 %';

delete from texts where problem is not null and text = '';
drop index texts_with_problems;
alter table texts drop column problem;
alter table texts drop column engine;
alter table texts add column version integer not null default 1; -- of the stage that read it

create table new_photos (
    id integer primary key autoincrement,
    key blob not null unique,
    revision integer not null default 0,
    media text check (media in ('photo', 'raw', 'video')),
    width integer,
    height integer,
    duration real,
    metadata text,
    content_id text,
    perceptual_hash blob,
    warning text,
    former_file_id integer,
    missing_since integer,
    lead_id integer,
    shown integer not null default 0,
    kind text,
    kinds integer not null default 0,
    taken_at text,
    taken integer not null default 0,
    date_source text,
    lat real,
    lon real,
    place_id integer references places,
    camera_id integer references cameras,
    lens text,
    rating integer,
    caption text,
    file_count integer not null default 1, -- of the stack that it leads
    compared_up_to integer not null default 0 -- of a missing photo: the last one that was checked for being its edit
);
insert into new_photos
select id, key, revision, media, width, height, duration, metadata, content_id, perceptual_hash, warning, former_file_id,
    missing_since, lead_id, shown, kind, kinds, taken_at, taken, date_source, lat, lon, place_id, camera_id, lens, rating,
    caption, 1, 0
from photos;
delete from sqlite_sequence where name = 'new_photos';
update sqlite_sequence set name = 'new_photos' where name = 'photos';
drop table photos;
alter table new_photos rename to photos;
create index photos_by_revision on photos (revision);
create index photos_by_lead on photos (lead_id);
create index photos_by_content_id on photos (content_id) where content_id is not null;
create index photos_shown on photos (id) where shown;
create index photos_missing on photos (missing_since) where missing_since is not null;
create index photos_with_warnings on photos (id) where warning is not null;
update photos set file_count = counted.files from (
    select lead_id, count(*) as files from photos p join live_files f on f.photo_id = p.id
    group by lead_id having count(*) > 1
) counted where id = counted.lead_id;

-- Each row of the user's own data has the time when it was said, in nanoseconds, which also identifies it. Rows from
-- format 1 get a random time in January 1970: distinct, and earlier than any real one.

alter table folders add column said_at integer not null default 0;
alter table saved_searches add column said_at integer not null default 0;
alter table tag_aliases add column said_at integer not null default 0;
alter table tag_definitions add column said_at integer not null default 0;
update folders set said_at = abs(random() % 1000000000000000);
update saved_searches set said_at = abs(random() % 1000000000000000);
update tag_aliases set said_at = abs(random() % 1000000000000000);
update tag_definitions set said_at = abs(random() % 1000000000000000);

-- The times of rows that were deleted or overruled, so that an old backup does not bring them back.
-- `subject` is the hash of a removed search's name or of a purged photo. A restore skips all older rows about that.
create table retracted (said_at integer primary key, subject blob);

-- The changes to the user's data that its copy still lacks.
create table unsaved (serial integer primary key autoincrement, table_name text not null, key);

-- What was forgotten is recognised by hashes, wherever it turns up.

create table new_forgotten (
    id integer primary key autoincrement,
    path blob not null,
    displaced integer not null default 0, -- as in `directories`; unless it is 0, the path is not kept out
    origin_id integer references forgotten on delete cascade, -- of a copy or a part: the entry that it was found by
    is_folder integer not null default 0,
    marked_mtime_ns integer, -- its mtime when its marks were made; null if they are still to be made
    said_at integer not null
);
create table forgotten_marks (
    forgotten_id integer not null references forgotten on delete cascade,
    kind text not null check (kind in ('content', 'file', 'inode', 'name', 'tagged')),
    size integer not null, -- of the file; 0 for a folder and for `tagged`
    mark blob not null,
    primary key (forgotten_id, kind, size, mark)
) without rowid;
create index forgotten_marks_by_size on forgotten_marks (size);
insert into new_forgotten (path, said_at) select path, abs(random() % 1000000000000000) from forgotten;
insert or ignore into forgotten_marks
select new.id, 'tagged', 0, photos.key from forgotten old join new_forgotten new using (path), json_each(tagged_photos)
join photos on photos.id = json_each.value;
drop table forgotten;
alter table new_forgotten rename to forgotten;
create index forgotten_by_path on forgotten (path);

-- Format 1 kept the thumbnail and vector of a forgotten example, and did not finish an erasure that was cut short.
delete from thumbnails where photo_id in (select id from photos where media is null);
delete from vectors
where photo_id in (select id from photos where media is null and key in (select mark from forgotten_marks));
update photos set missing_since = 0 where media is null and id in (select photo_id from vectors);
update tags set edition = edition + 1 where id in (select tag_id from concepts) and exists (select 1 from forgotten);
delete from concepts where exists (select 1 from forgotten);
insert or replace into state select key, 1 from (select 'erasure_due' as key union select 'erased_from whole_words')
where exists (select 1 from models);

-- File names get a full-text index of their own. Erasing a photo rewrites each index that held it, and most have no text.
create virtual table names using fts5 (name, tokenize = 'trigram case_sensitive 1');
insert into names (rowid, name) select rowid, name from words where name != '';
create virtual table name_trigrams using fts5vocab (names, instance);
create virtual table new_words using fts5 (caption, text, joined, tokenize = 'trigram case_sensitive 1');
insert into new_words (rowid, caption, text, joined)
select rowid, caption, text, joined from words where caption != '' or text != '';
drop table words;
alter table new_words rename to words;

-- The cached vectors have a new layout, with a checksum.
delete from state where key = 'snapshot';

-- Hashes of the places where tagged photos have lain. What turns up at one of them may be an edited version.
create table tagged_places (
    photo_id integer not null references photos,
    place blob not null,
    primary key (photo_id, place)
) without rowid;
create index tagged_places_by_place on tagged_places (place);
insert or ignore into tagged_places
select photo_id, digest('path', d.path, f.name) from files f join directories d on d.id = directory_id
where photo_id in (select photo_id from user_tags);

-- Which of a photo's identical files the user named when tagging it.
create table tagged_files (
    photo_id integer not null references photos,
    tag_id integer not null references tags on delete cascade,
    file_id integer references files on delete set null,
    place blob not null, -- a hash of its path; this and the inode find the file again after a restore or a rename
    inode integer not null,
    was_deleted integer not null default 0, -- then it takes both to find the file, since each alone can be reused
    is_exclusive integer not null, -- the tag is on this file alone, and not on the photo
    said_at integer not null,
    unique (photo_id, tag_id, said_at)
);
create index tagged_files_by_tag on tagged_files (tag_id);
create index tagged_files_by_file on tagged_files (file_id);

-- The photos whose sidecars an export may have written. Format 1 only knew whether there had been an export.
create table exported (photo_id integer primary key references photos on delete cascade);
insert into exported select distinct photo_id from live_files where exists (select 1 from state where key = 'exported_at');

-- The tags that hold for all files of a photo: the user's word, else the file's, else the model's.
create view photo_tags as
select photo_id, tag_id, 'user' as source, 1.0 as confidence from user_tags where present
union all
select photo_id, tag_id, 'file', 1.0 from file_tags f
where not exists (select 1 from user_tags u where u.photo_id = f.photo_id and u.tag_id = f.tag_id)
union all
select photo_id, tag_id, 'auto', confidence from auto_tags a
where not exists (select 1 from user_tags u where u.photo_id = a.photo_id and u.tag_id = a.tag_id)
and not exists (select 1 from file_tags f where f.photo_id = a.photo_id and f.tag_id = a.tag_id);

-- The tags that hold for one file only, each with the photo that stands for that file in results.
create view file_only_tags as
select lead_id, file_id, tag_id from tagged_files t
cross join live_files f on f.id = t.file_id and f.photo_id = t.photo_id cross join photos p on p.id = t.photo_id
where is_exclusive and not exists (select 1 from user_tags u where u.photo_id = p.lead_id and u.tag_id = t.tag_id and present);

-- Tells this library's copy of the user's data from another's.
insert into state values ('library_id', lower(hex(randomblob(8))));
insert into unsaved (table_name) select 'folders' where exists (select 1 from models union all select 1 from tags
    union all select 1 from saved_searches union all select 1 from tag_aliases);
