CREATE TABLE saltpan_released.periods_only (
    severity text,
    day text,
    at timestamp,
    id int,
    message text,
    PRIMARY KEY ((severity, day), at, id)
) WITH ID = 3de97310-fda7-11ef-9094-9d1fb39d93df
    AND CLUSTERING ORDER BY (at DESC, id DESC)
    AND gc_grace_seconds = 864000
    AND read_repair = 'BLOCKING';

INSERT INTO saltpan_released.saltpan_layouts (table_name, adopted, bucketing, format, lease_ms, next_bucket, revision, rules, skew_ms, table_id) VALUES ('periods_only', false, {'period':'PT24H','period-column':'day','period-origin':'1970-01-01T00:00:00Z','period-sample':'323033302d31312d3233','time-zone':'Z'}, 1, 500, 1, 2ab81d3d-390d-44fa-a1e2-13ad853f0ced, [(null, -9223372036854775808, 0, 1, -9223372036854775808)], 50, 3de97310-fda7-11ef-9094-9d1fb39d93df) USING TIMESTAMP 1741608021410000;
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608021445554 SET notes = notes + {'max-ahead:600000':[]} WHERE table_name = 'periods_only';
UPDATE saltpan_released.saltpan_layouts USING TIMESTAMP 1741608021449659 SET notes = notes + {'retention:0':[]} WHERE table_name = 'periods_only';

INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T20:00:00.000Z', 10, 'line 10') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T16:00:00.000Z', 11, 'line 11') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T08:00:00.000Z', 13, 'line 13') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T04:00:00.000Z', 14, 'line 14') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-08', '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T20:00:00.000Z', 4, 'line 4') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T16:00:00.000Z', 5, 'line 5') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T08:00:00.000Z', 7, 'line 7') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T04:00:00.000Z', 8, 'line 8') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-09', '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-09', '2025-03-09T12:00:00.000Z', 6, 'line 6') USING TIMESTAMP 1741608021519776;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-09', '2025-03-09T00:00:00.000Z', 9, 'line 9') USING TIMESTAMP 1741608021519776;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-10', '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608021540229;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-10', '2025-03-10T08:00:00.000Z', 1, 'line 1') USING TIMESTAMP 1741608021542568;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-10', '2025-03-10T04:00:00.000Z', 2, 'line 2') USING TIMESTAMP 1741608021544874;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-10', '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-10', '2025-03-10T12:00:00.000Z', 0, 'line 0') USING TIMESTAMP 1741608021519776;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-10', '2025-03-10T00:00:00.000Z', 3, 'line 3') USING TIMESTAMP 1741608021519776;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-07', '2025-03-07T20:00:00.000Z', 16, 'line 16') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('ERROR', '2025-03-07', '2025-03-07T16:00:00.000Z', 17, 'line 17') USING TIMESTAMP 1741608021472097;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-08', '2025-03-08T12:00:00.000Z', 12, 'line 12') USING TIMESTAMP 1741608021519776;
INSERT INTO saltpan_released.periods_only (severity, day, at, id, message) VALUES ('INFO', '2025-03-08', '2025-03-08T00:00:00.000Z', 15, 'line 15') USING TIMESTAMP 1741608021519776;

