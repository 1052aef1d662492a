CREATE TABLE saltpan_released.copying (
    severity text,
    day text,
    bucket int,
    at timestamp,
    id int,
    message text,
    PRIMARY KEY ((severity, day, bucket), at, id)
) WITH ID = 3f14fac0-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (at DESC, id DESC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, fence, first_bucket, format, from_period, lease_ms, next_bucket, phase, revision, rules, skew_ms, table_id, target) VALUES ('copying', false, {'bucket-column':'bucket','period':'PT24H','period-column':'day','period-origin':'1970-01-01T00:00:00Z','period-sample':'323033302d31312d3233','salt':'murmur3','spread-by':'"at", "id"','time-zone':'Z'}, 1741608024590000, 4, 1, -9223372036854775808, 500, 10, 'copying', 16202ab0-4428-4cc2-a3af-d0687e906667, [(null, -9223372036854775808, 0, 4, -9223372036854775808)], 50, 3f14fac0-fda7-11ef-9094-9d1fb39d93df, [(null, -9223372036854775808, 4, 6, 1741608024590000)]) USING TIMESTAMP 1741608024659000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608023350093 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'copying';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608027269941 SET notes = notes + {'move:1741608024590000':[0x0000000000000004,0x4552524f52,0x323032352d30332d3037,0x00000002,0x000001957155c000]} WHERE table_name = 'copying';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608023355737 SET notes = notes + {'retention:0':[]} WHERE table_name = 'copying';

INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 3, '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 3, '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 2, '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 2, '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 8, '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 8, '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608027817804;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 4, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 7, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608027790184;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 0, '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 0, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 6, '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 5, '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608027790184;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-10', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-09', 0, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-08', 0, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-09', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-08', 2, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 0, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 2, '2025-03-09T16:00:00.000Z', 5, 'line 5') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('INFO', '2025-03-10', 0, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608023417777;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 1, '2025-03-09T20:00:00.000Z', 4, 'line 4') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-09', 1, '2025-03-09T08:00:00.000Z', 7, 'line 7') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 9, '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 6, '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608027812097;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 1, '2025-03-08T04:00:00.000Z', 14, 'line 14') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 2, '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608027812097;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 2, '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608027817804;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-10', 0, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-07', 6, '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 2, '2025-03-08T20:00:00.000Z', 10, 'line 10') USING TIMESTAMP 1741608023389788;
INSERT INTO saltpan_released.copying (severity, day, bucket, at, id, message) VALUES ('ERROR', '2025-03-08', 2, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608023389788;

