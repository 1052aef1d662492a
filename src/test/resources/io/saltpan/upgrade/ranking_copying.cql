CREATE TABLE saltpan_released.ranking_copying (
    category text,
    bucket int,
    id int,
    name text,
    sales int,
    PRIMARY KEY ((category, bucket), id)
) WITH ID = 4da43e70-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, fence, first_bucket, format, from_period, lease_ms, next_bucket, phase, revision, rules, skew_ms, table_id, target) VALUES ('ranking_copying', false, {'bucket-column':'bucket','salt':'murmur3','spread-by':'"id"'}, 1741608051711000, 3, 1, -9223372036854775808, 500, 8, 'copying', 552902d4-e356-4875-8195-8a2d35f0179f, [(null, -9223372036854775808, 0, 3, -9223372036854775808)], 50, 4da43e70-fda7-11ef-9094-9d1fb39d93df, [(null, -9223372036854775808, 3, 5, 1741608051711000)]) USING TIMESTAMP 1741608051777000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608047784191 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'ranking_copying';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608054878681 SET notes = notes + {'move:1741608051711000':[0x0000000000000005,0x746f6f6c73,0x00000002,0x00000009]} WHERE table_name = 'ranking_copying';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608047789371 SET notes = notes + {'retention:0':[]} WHERE table_name = 'ranking_copying';

INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 6, 2, 'product 2', 1041) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 7, 1, 'product 1', 1043) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 4, 3, 'product 3', 1045) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, sales) VALUES ('tools', 4, 5, 1042) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 4, 7, 'product 7', 500) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 1, 3, 'product 3', 1045) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, sales) VALUES ('tools', 1, 5, 1042) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 1, 8, 'product 8', 2000) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 2, 7, 'product 7', 500) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 2, 9, 'product 9', 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 3, 8, 'product 8', 2000) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 3, 9, 'product 9', 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 0, 1, 'product 1', 1043) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 0, 2, 'product 2', 1041) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 0, 4, 'product 4', 7) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 0, 6, 'product 6', 500) USING TIMESTAMP 1741608050495371 AND TTL 2591995;
INSERT INTO saltpan_released.ranking_copying (category, bucket, id, name, sales) VALUES ('tools', 0, 10, 'product 10', -5) USING TIMESTAMP 1741608050464678;

CREATE TABLE saltpan_released.ranking_copying_ranking (
    category text,
    bucket int,
    saltpan_indexed boolean,
    sales_ceiling int,
    saltpan_loose boolean,
    id int,
    saltpan_deleted boolean,
    saltpan_level tinyint,
    saltpan_moves smallint,
    saltpan_score int,
    PRIMARY KEY ((category, bucket), saltpan_indexed, sales_ceiling, saltpan_loose, id)
) WITH ID = 80d455c8-f3ca-3e00-b6fb-d37e681cb1a0
    AND CLUSTERING ORDER BY (saltpan_indexed ASC, sales_ceiling DESC, saltpan_loose ASC, id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'NONE';

UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608047987212 SET notes = notes + {'complete':[]} WHERE table_name = 'ranking_copying_ranking';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608047994632 SET notes = notes + {'table':[0x34646134336537302d666461372d313165662d393039342d396431666233396439336466]} WHERE table_name = 'ranking_copying_ranking';

INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 6, false, 0, false, 2, 0, 0, 1041) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 6, true, 1041, false, 2, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 7, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 7, true, 1044, true, 1, 44) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 7, true, 1042, false, 1, 0) USING TIMESTAMP 1741608048639517;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 3, 0, 0, 1045) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 1045, false, 3, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 1042, false, 5, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 500, false, 7, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 3, 44, 20, 1045) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 5, true) USING TIMESTAMP 1741608050464677 AND TTL 863996;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 11, true) USING TIMESTAMP 1741608050534858 AND TTL 863996;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 2000, false, 8, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1048, true, 3, 44) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1042, false, 5, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 500, false, 7, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 0, false, 9, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 3, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 3, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 3, true, 2000, false, 8, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 3, true, 0, false, 9, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 2, 44, 20, 1041) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 4, 0, 0, 7) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 0, false, 0, false, 6, true) USING TIMESTAMP 1741608050495370 AND TTL 3455996;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 6, 0, 0, 500) USING TIMESTAMP 1741608050495371 AND TTL 2591995;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 10, 0, 0, -5) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 1, 44) USING TIMESTAMP 1741608054918895;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 2, 44) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 500, false, 6, 0) USING TIMESTAMP 1741608050495371 AND TTL 2591995;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 7, false, 4, 0) USING TIMESTAMP 1741608050464678;
INSERT INTO saltpan_released.ranking_copying_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, -5, false, 10, 0) USING TIMESTAMP 1741608050464678;

