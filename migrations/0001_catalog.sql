-- docs/database.md describes these tables. Paths are BLOBs of the file system's own bytes.

create table state (key text primary key, value) without rowid;

create table models (
    id integer primary key autoincrement,
    fingerprint text not null unique,
    name text not null,
    revision text,
    dim integer not null,
    calibration text
);

-- Where files lie.

create table folders (path blob primary key) without rowid;

create table forgotten (path blob primary key, tagged_photos text not null default '[]') without rowid;

create table directories (
    id integer primary key,
    path blob not null unique,
    state text not null default 'online' check (state in ('online', 'offline', 'gone')),
    signature blob,
    mount blob,
    is_link integer not null default 0,
    ignored integer not null default 0,
    problem text
);

create table files (
    id integer primary key autoincrement,
    directory_id integer not null references directories,
    name blob not null,
    stem blob not null,
    size integer not null,
    mtime_ns integer not null,
    ctime_ns integer not null,
    inode integer not null,
    state text not null check (state in ('pending', 'indexed', 'failed', 'cloud')),
    reason text,
    missing_since integer,
    photo_id integer references photos,
    sidecar_names text not null default '[]',
    sidecar_stamp blob,
    sidecar_stale integer not null default 0,
    sidecar_metadata text,
    sidecar_problem text,
    unique (directory_id, name)
);
create index files_by_photo on files (photo_id, mtime_ns);
create index files_by_inode on files (inode);
create index files_by_stem on files (directory_id, stem);
create index files_pending on files (mtime_ns) where state = 'pending' and missing_since is null;
create index files_missing on files (missing_since) where missing_since is not null;
create index files_in_cloud on files (id) where state = 'cloud';
create index files_with_stale_sidecars on files (id) where sidecar_stale;
create index files_with_problems on files (id) where reason is not null or sidecar_problem is not null;

-- The files that put a photo into the library, online or not.
create view live_files as
select * from files where photo_id is not null and missing_since is null and state != 'failed';

-- What they hold. Everything below `key` is derived.

create table photos (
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
    tagged integer not null default 1,
    text_done integer not null default 1
);
create index photos_by_revision on photos (revision);
create index photos_by_lead on photos (lead_id);
create index photos_by_content_id on photos (content_id) where content_id is not null;
create index photos_shown on photos (id) where shown;
create index photos_missing on photos (missing_since) where missing_since is not null;
create index photos_untagged on photos (id) where not tagged;
create index photos_unread on photos (id) where not text_done;
create index photos_with_warnings on photos (id) where warning is not null;

create table vectors (
    id integer primary key autoincrement,
    photo_id integer not null references photos on delete cascade,
    model_id integer not null references models on delete cascade,
    role text not null check (role in ('picture', 'thumbnail', 'masked')),
    at real,
    background blob not null,
    vector blob not null
);
create index vectors_by_photo on vectors (photo_id, model_id);

create table thumbnails (
    id integer primary key,
    photo_id integer not null references photos on delete cascade,
    at real,
    image blob not null
);
create index thumbnails_by_photo on thumbnails (photo_id);

create table cameras (id integer primary key, name text not null unique);

create table places (id integer primary key, key text not null unique, label text not null);

create table place_names (
    name text not null,
    place_id integer not null references places on delete cascade,
    shown text not null,
    primary key (name, place_id)
) without rowid;

create table texts (
    photo_id integer primary key references photos on delete cascade,
    text text not null default '',
    boxes text not null default '[]',
    engine text not null,
    problem text
);
create index texts_with_problems on texts (photo_id) where problem is not null;

-- Folded, by photo id. `joined` is `text` without its spaces and hyphens.
create virtual table words using fts5 (name, caption, text, joined, tokenize = 'trigram case_sensitive 1');
create virtual table word_trigrams using fts5vocab (words, instance);
create virtual table whole_words using fts5 (caption, text, columnsize = 0);

-- Tags. `file_tags`, `auto_tags` and `concepts` are derived; the other tables hold the user's own data.

create table tags (
    id integer primary key autoincrement,
    name text not null,
    folded text not null unique,
    edition integer not null default 0, -- grows when its rule or examples change
    applied integer not null default 0 -- the edition that its auto tags were made from
);
create index tags_due on tags (id) where edition != applied;

-- What a keyword or a vocabulary label of this name now stands for: nothing, if the tag was dropped.
create table tag_aliases (
    folded text primary key,
    tag_id integer references tags on delete set null,
    redefined integer not null default 0 -- the user's definition has replaced the vocabulary's label
) without rowid;
create index tag_aliases_by_tag on tag_aliases (tag_id);

create table tag_definitions (
    tag_id integer not null references tags on delete cascade,
    words text, -- null: taught from examples
    prompts text not null
);

create table concepts (
    tag_id integer not null references tags on delete cascade,
    library_size integer,
    rests_on_text integer not null,
    concept blob not null
);

create table user_tags (
    photo_id integer not null references photos,
    tag_id integer not null references tags on delete cascade,
    present integer not null,
    example integer not null default 0,
    said_at integer not null,
    primary key (photo_id, tag_id)
) without rowid;
create index user_tags_by_tag on user_tags (tag_id, present);

create table file_tags (
    photo_id integer not null references photos on delete cascade,
    tag_id integer not null references tags on delete cascade,
    primary key (photo_id, tag_id)
) without rowid;
create index file_tags_by_tag on file_tags (tag_id);

create table auto_tags (
    photo_id integer not null references photos on delete cascade,
    tag_id integer not null references tags on delete cascade,
    confidence real not null,
    primary key (photo_id, tag_id)
) without rowid;
create index auto_tags_by_tag on auto_tags (tag_id);

-- The tags that photos have: the user's word, else the file's, else the model's.
create view photo_tags as
select photo_id, tag_id, 'user' as source, 1.0 as confidence from user_tags where present
union all
select photo_id, tag_id, 'file', 1.0 from file_tags f
where not exists (select 1 from user_tags u where u.photo_id = f.photo_id and u.tag_id = f.tag_id)
union all
select photo_id, tag_id, 'auto', confidence from auto_tags a
where not exists (select 1 from user_tags u where u.photo_id = a.photo_id and u.tag_id = a.tag_id)
and not exists (select 1 from file_tags f where f.photo_id = a.photo_id and f.tag_id = a.tag_id);

create table saved_searches (name text primary key, query text not null) without rowid;
