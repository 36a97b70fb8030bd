-- Format 3. The names that other programs gave to photos: people, albums and titles. All of it is derived.

create table people (id integer primary key autoincrement, name text not null, folded text not null unique);
create table file_people (
    photo_id integer not null references photos on delete cascade,
    person_id integer not null references people on delete cascade,
    primary key (photo_id, person_id)
) without rowid;
create index file_people_by_person on file_people (person_id);

create table albums (id integer primary key autoincrement, name text not null, folded text not null unique);
create table album_photos (
    photo_id integer not null references photos on delete cascade,
    album_id integer not null references albums on delete cascade,
    primary key (photo_id, album_id)
) without rowid;
create index album_photos_by_album on album_photos (album_id);

alter table photos add column title text;
create virtual table titles using fts5 (title, tokenize = 'trigram case_sensitive 1');

alter table photos add column is_favourite integer not null default 0; -- by its rating, or by a mark in an export
alter table photos add column is_live integer not null default 0; -- it leads a stack that has a clip
update photos set is_favourite = 1 where rating >= 4;
update photos set is_live = 1 where media != 'video' and id in (select lead_id from photos where media = 'video');

-- A Takeout album's own file now counts as a sidecar of its photos, so those directories are compared again.
update directories set signature = null where id in (select directory_id from files where sidecar_names like '%.json"%');

-- The cached arrays have more columns.
delete from state where key = 'snapshot';
