-- Format 5. Where a photo's time, place and other facts come from. All of it is derived.

create index files_by_asset on files (json_extract(sidecar_metadata, '$.asset'))
where json_extract(sidecar_metadata, '$.asset') is not null;

alter table photos add column zone_source text;
alter table photos add column place_source text;
update photos set place_source = 'gps' where lat is not null;
alter table photos add column turn integer; -- the orientation that a sidecar gives it in place of its own

-- The photos that can tell others their time zone or their place, and those that lack one.
-- `by_clock` and `by_utc` put them in order: each is seconds times 2 ** 24, plus bits of the photo's key.
create table timeline (
    photo_id integer primary key references photos on delete cascade,
    folder integer not null, -- a hash of its folder's name
    by_clock integer, -- null if it lacks its zone
    by_utc integer, -- null if only its clock time is known
    zone text check (zone in ('gives', 'lacks')),
    place text check (place in ('gives', 'lacks')),
    lat real,
    lon real
);
create index timeline_zones on timeline (zone, by_utc) where zone is not null;
create index timeline_zones_in_folders on timeline (folder, by_utc) where zone = 'gives';
create index timeline_places on timeline (place, by_clock) where place is not null;
create index timeline_places_in_utc on timeline (place, by_utc) where place is not null;
create index timeline_places_in_folders on timeline (folder, by_clock) where place = 'gives';
create index timeline_places_in_folders_in_utc on timeline (folder, by_utc) where place = 'gives';

-- The cached arrays have another column.
delete from state where key = 'snapshot';

-- Facts about a file that lie elsewhere than beside it: in another part of an export, in a list of many files, or in
-- the database of a Photos library.
alter table directories add column family blob; -- directories with the same one share their sources of facts
alter table directories add column facts_due integer not null default 0; -- 1: to be linked; 2: to be tried again
alter table directories add column facts_problems text; -- as JSON, by path: what is wrong with a source
create index directories_by_family on directories (family) where family is not null;
create index directories_with_facts_due on directories (facts_due) where facts_due;
create index directories_with_facts_problems on directories (id) where facts_problems is not null;

alter table files add column stated text; -- what a list or a database says of it, in the form of `sidecar_metadata`

-- Every directory is compared again, which finds its family and renews the stems of its files.
update directories set signature = null;
