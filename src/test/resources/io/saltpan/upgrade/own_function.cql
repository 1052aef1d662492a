CREATE TABLE saltpan_released.own_function (
    severity text,
    bucket int,
    at timestamp,
    id int,
    message text,
    PRIMARY KEY ((severity, bucket), at, id)
) WITH ID = 3d3e3ef0-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (at DESC, id DESC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, format, lease_ms, next_bucket, revision, rules, skew_ms, table_id) VALUES ('own_function', false, {'bucket-column':'bucket','salt':'function id mod 5, 1 to 5','spread-by':'"at", "id"'}, 1, 500, 6, 67a2df3e-a3ce-424d-93e1-b0a29248e7b1, [(null, -9223372036854775808, 1, 5, -9223372036854775808)], 50, 3d3e3ef0-fda7-11ef-9094-9d1fb39d93df) USING TIMESTAMP 1741608020289000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608020347147 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'own_function';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608020355642 SET notes = notes + {'retention:0':[]} WHERE table_name = 'own_function';

INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608020423467;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 1, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608020423467;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608020423467;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608020461042;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 2, '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608020472986;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-09T08:00:00.000Z', 7, 'line 7') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 3, '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608020455983;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-09T16:00:00.000Z', 5, 'line 5') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-08T20:00:00.000Z', 10, 'line 10') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 1, '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 4, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 4, '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 4, '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 3, '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608020423467;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 5, '2025-03-09T20:00:00.000Z', 4, 'line 4') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 5, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('ERROR', 5, '2025-03-08T04:00:00.000Z', 14, 'line 14') USING TIMESTAMP 1741608020380314;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 4, '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608020423467;
INSERT INTO saltpan_released.own_function (severity, bucket, at, id, message) VALUES ('INFO', 5, '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608020423467;

