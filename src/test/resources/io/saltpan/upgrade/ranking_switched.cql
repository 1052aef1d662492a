CREATE TABLE saltpan_released.ranking_switched (
    category text,
    bucket int,
    id int,
    name text,
    sales int,
    PRIMARY KEY ((category, bucket), id)
) WITH ID = 521d4370-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, fence, first_bucket, format, from_period, lease_ms, next_bucket, phase, revision, rules, skew_ms, table_id, target) VALUES ('ranking_switched', false, {'bucket-column':'bucket','salt':'murmur3','spread-by':'"id"'}, 1741608058528000, 3, 1, -9223372036854775808, 500, 8, 'switched', a4b0064b-be11-4cbb-8b25-4ec4e6061c8f, [(null, -9223372036854775808, 0, 3, -9223372036854775808)], 50, 521d4370-fda7-11ef-9094-9d1fb39d93df, [(null, -9223372036854775808, 3, 5, 1741608058528000)]) USING TIMESTAMP 1741608059327000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608055264747 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'ranking_switched';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608055270035 SET notes = notes + {'retention:0':[]} WHERE table_name = 'ranking_switched';

INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 5, 6, 'product 6', 500) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 6, 2, 'product 2', 1041) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 7, 1, 'product 1', 1043) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 7, 10, 'product 10', -5) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 4, 3, 'product 3', 1045) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, sales) VALUES ('tools', 4, 5, 1042) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 4, 7, 'product 7', 500) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 1, 3, 'product 3', 1045) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, sales) VALUES ('tools', 1, 5, 1042) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 1, 8, 'product 8', 2000) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 2, 7, 'product 7', 500) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 2, 9, 'product 9', 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 3, 4, 'product 4', 7) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 3, 8, 'product 8', 2000) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 3, 9, 'product 9', 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 0, 1, 'product 1', 1043) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 0, 2, 'product 2', 1041) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 0, 4, 'product 4', 7) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 0, 6, 'product 6', 500) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched (category, bucket, id, name, sales) VALUES ('tools', 0, 10, 'product 10', -5) USING TIMESTAMP 1741608057255009;

CREATE TABLE saltpan_released.ranking_switched_ranking (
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
) WITH ID = 3d23d174-e530-3eb0-b34c-11088bac35da
    AND CLUSTERING ORDER BY (saltpan_indexed ASC, sales_ceiling DESC, saltpan_loose ASC, id ASC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'NONE';

UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608055524890 SET notes = notes + {'complete':[]} WHERE table_name = 'ranking_switched_ranking';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608055527977 SET notes = notes + {'table':[0x35323164343337302d666461372d313165662d393039342d396431666233396439336466]} WHERE table_name = 'ranking_switched_ranking';

INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 5, false, 0, false, 6, true) USING TIMESTAMP 1741608057276851 AND TTL 3455999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 5, false, 0, false, 6, 0, 0, 500) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 5, true, 500, false, 6, 0) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 6, false, 0, false, 2, 0, 0, 1041) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 6, true, 1041, false, 2, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 7, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 7, false, 0, false, 10, 0, 0, -5) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 7, false, 0, false, 11, true) USING TIMESTAMP 1741608057316440 AND TTL 863999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 7, true, 1044, true, 1, 44) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 7, true, 1042, false, 1, 0) USING TIMESTAMP 1741608055877265;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 7, true, -5, false, 10, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 3, 0, 0, 1045) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 4, false, 0, false, 5, true) USING TIMESTAMP 1741608057255008 AND TTL 863999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 4, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 1045, false, 3, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 1042, false, 5, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 4, true, 500, false, 7, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 3, 44, 20, 1045) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 5, true) USING TIMESTAMP 1741608057255008 AND TTL 863999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 5, 0, 0, 1042) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 1, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 1, false, 0, false, 11, true) USING TIMESTAMP 1741608057316440 AND TTL 863999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 2000, false, 8, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1048, true, 3, 44) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 1, true, 1042, false, 5, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 7, 0, 0, 500) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 2, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 500, false, 7, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 2, true, 0, false, 9, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 3, false, 0, false, 4, 0, 0, 7) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 3, false, 0, false, 8, 0, 0, 2000) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 3, false, 0, false, 9, 0, 0, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 3, true, 2000, false, 8, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 3, true, 7, false, 4, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 3, true, 0, false, 9, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 1, 44, 20, 1043) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 2, 44, 20, 1041) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 4, 0, 0, 7) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_deleted) VALUES ('tools', 0, false, 0, false, 6, true) USING TIMESTAMP 1741608057276851 AND TTL 3455999;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 6, 0, 0, 500) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level, saltpan_moves, saltpan_score) VALUES ('tools', 0, false, 0, false, 10, 0, 0, -5) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 1, 44) USING TIMESTAMP 1741608059345001;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 1044, true, 2, 44) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 500, false, 6, 0) USING TIMESTAMP 1741608057276852 AND TTL 2591998;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, 7, false, 4, 0) USING TIMESTAMP 1741608057255009;
INSERT INTO saltpan_released.ranking_switched_ranking (category, bucket, saltpan_indexed, sales_ceiling, saltpan_loose, id, saltpan_level) VALUES ('tools', 0, true, -5, false, 10, 0) USING TIMESTAMP 1741608057255009;

