"""A model is saved by one run, and applied by another."""

import pandas as pd
import pytest
from conftest import SAMPLES

CUSTOMERS, PAYMENTS = SAMPLES / "customers", SAMPLES / "payments"
EDGES, TABLE = [CUSTOMERS / "edges.csv"], ["--features", CUSTOMERS / "features.csv"]
LABELS = ["--labels", CUSTOMERS / "seeds.csv"]
BANK = [PAYMENTS / "payments.csv", PAYMENTS / "logins.csv"]
BANK_OPTIONS = ["--via", "device_id", "--weight-column", "amount", "--signed", "size"]
JOBS = {
    "edges and a table": ("classify", EDGES + TABLE, LABELS),
    "a table": ("classify", TABLE, LABELS),
    "a table by poisson": ("classify", TABLE, [*LABELS, "--method", "poisson"]),
    "a tuned method": ("classify", EDGES, [*LABELS, "--method", "smooth1", "--undirected"]),
    "label sets": ("classify", EDGES, [*LABELS, "--multi-label", "--min-confidence", "0.6"]),
    "relations": ("classify", BANK, [*BANK_OPTIONS, "--labels", PAYMENTS / "seeds.csv"]),
    "a ranking": ("rank", BANK, [*BANK_OPTIONS, "--seeds", "in.txt", "--negatives", "out.txt"]),
    "a ranking of a table": ("rank", TABLE, ["--seeds", "customers.txt"]),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_fitted_data_gets_the_fit_s_answer_with_no_options(job, graphreg, write, tmp_path):
    command, data, options = JOBS[job]
    ids = pd.read_csv(PAYMENTS / "seeds.csv", dtype=str).iloc[:, 0]
    write("in.txt", "\n".join([*ids[:10], "stranger"])), write("out.txt", "\n".join(ids[10:15]))
    write("customers.txt", "\n".join(pd.read_csv(CUSTOMERS / "seeds.csv").iloc[:8, 0]))
    graphreg(command, *data, *options, "--save-model", "m.graphreg", "-o", "fit.csv")
    assert graphreg("predict", "m.graphreg", *data, "--strict", "-o", "new.csv").stderr == ""
    fit, new = (pd.read_csv(tmp_path / name) for name in ("fit.csv", "new.csv"))
    pd.testing.assert_frame_equal(fit, new, rtol=0, atol=1e-6)
