-- Format 5. Where a photo's time and place came from. All of it is derived.

create index files_by_asset on files (json_extract(sidecar_metadata, '$.asset'))
where json_extract(sidecar_metadata, '$.asset') is not null;
