#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

query() { sqlite3 -csv -header bank.db "$1"; }
query "SELECT payer, payee, amount, at FROM payments" > payments.csv
query "SELECT account_id, device_id, at FROM logins" > logins.csv
query "SELECT account_id, age_days, country FROM accounts" > accounts.csv
query "SELECT account_id, at FROM verdicts WHERE verdict = 'fraud'" > fraud.csv
query "SELECT account_id, at FROM verdicts WHERE verdict = 'clear'" > cleared.csv

data=(payments.csv logins.csv --features accounts.csv --seeds fraud.csv --negatives cleared.csv)
if [ "${1-}" = fit ]; then
    graphreg rank "${data[@]}" --via device_id --time-column at --horizon 30d \
        --strict --save-model bank.graphreg -o fitted.csv --report fitted.html
fi
graphreg predict bank.graphreg "${data[@]}" --strict -o today.csv
graphreg diff accepted.csv today.csv -n 20 --max-changed 0.3 --missing-ok -o changes.csv

sqlite3 -bail bank.db BEGIN "DELETE FROM ranking" ".import --csv --skip 1 today.csv ranking" COMMIT
cp today.csv accepted.csv
