-- A made-up bank in 2024: sqlite3 bank.db < bank.sql
-- Of 2,000 accounts, the 80 whose id is a multiple of 25 are a ring. They join it in order, one every
-- four or five days, and each is found out 45 days after it joined.
CREATE TABLE accounts (account_id INTEGER PRIMARY KEY, age_days INTEGER, country TEXT);
CREATE TABLE payments (payer INTEGER, payee INTEGER, amount REAL, at TEXT);
CREATE TABLE logins (account_id INTEGER, device_id INTEGER, at TEXT);
CREATE TABLE verdicts (account_id INTEGER PRIMARY KEY, verdict TEXT, at TEXT);

-- SQLite's random() takes no seed, so these come from Lehmer's generator.
CREATE TEMP TABLE draws AS
WITH RECURSIVE d(n, x) AS (
    SELECT 0, 20240229 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM d WHERE n < 23999
), r AS (SELECT n, n % 2000 + 1 AS id, x % 2000 AS a, x / 2000 % 1000 AS b, x % 3637 / 3637.0 AS c FROM d)
SELECT *, id % 25 = 0 AS in_ring, id % 25 = 0 AND b % 2 AS for_ring, datetime(
    julianday('2024-01-01') + iif(id % 25 = 0 AND b % 2, min(id * 0.175 + 45 * c, 364), 365 * c)
) AS at FROM r;

INSERT INTO accounts
SELECT id, 1 + iif(in_ring, a / 2, a), substr('BRDEGBNGUS', 1 + b % 5 * 2, 2)
FROM draws WHERE n < 2000;

-- A member pays those who joined just before it. A few payments are refunds.
INSERT INTO payments
SELECT id, iif(for_ring AND a % 3, max(25, id - 25 - a % 12 * 25), 1 + a), (b - 30.5) / 2, at FROM draws;

-- Ten members in a row share a device.
INSERT INTO logins
SELECT id, iif(for_ring AND a % 2, 1 + id / 250, 10 + (id + a % 2) / 2), at FROM draws WHERE n < 8000;

INSERT INTO verdicts
SELECT account_id, 'fraud', date(julianday('2024-01-01') + account_id * 0.175 + 45)
FROM accounts WHERE account_id % 25 = 0 AND account_id * 0.175 + 45 < 360;
