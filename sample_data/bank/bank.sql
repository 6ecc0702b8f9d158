-- A made-up bank: sqlite3 bank.db < bank.sql
-- Of 1,000 accounts, the 40 whose id is a multiple of 25 are a ring. Ten of those are known.
CREATE TABLE accounts (account_id INTEGER PRIMARY KEY, age_days INTEGER, country TEXT);
CREATE TABLE payments (payer INTEGER, payee INTEGER, amount REAL);
CREATE TABLE logins (account_id INTEGER, device_id INTEGER);
CREATE TABLE verdicts (account_id INTEGER PRIMARY KEY, verdict TEXT);

-- SQLite's random() takes no seed, so these come from Lehmer's generator.
CREATE TEMP TABLE draws AS
WITH RECURSIVE d(n, x) AS (
    SELECT 0, 20240229 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM d WHERE n < 3999
)
SELECT n, n % 1000 + 1 AS id, (n + 1) % 25 = 0 AS in_ring, x % 1000 AS a, x / 1000 % 1000 AS b FROM d;

INSERT INTO accounts
SELECT id, 1 + iif(in_ring, a / 2, a * 2), substr('BRDEGBNGUS', 1 + b % 5 * 2, 2)
FROM draws WHERE n < 1000;

-- The ring often pays itself. A few payments are refunds.
INSERT INTO payments
SELECT id, iif(in_ring AND b % 2, 25 + a % 40 * 25, 1 + a), (b - 30.5) / 2 FROM draws;

-- The ring shares eight devices.
INSERT INTO logins
SELECT id, iif(in_ring AND a % 3, 1 + b % 8, 9 + b) FROM draws WHERE n < 1500;

INSERT INTO verdicts SELECT account_id, 'fraud' FROM accounts WHERE account_id % 100 = 0;
