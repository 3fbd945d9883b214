"""A real PostgreSQL server, as a user who may only read it."""

import json
import socket
import traceback
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import cgem_patching as cp

ROLES = "--target was --prediction said --time at"


@pytest.fixture(scope="module")
def log(postgres, orders):
    postgres.store(log := orders(1600)[0], 'or"ders;--')
    postgres.owner.execute("CREATE SCHEMA ml; CREATE TYPE mood AS ENUM ('late', 'fine')")
    postgres.owner.execute(
        """CREATE VIEW ml.log AS SELECT md5("order"::text)::uuid AS "order", at AT TIME ZONE 'UTC' AS at, size::numeric,
        said::mood, was, '{"a": 1}'::jsonb AS extra FROM "or""ders;--" """
    )
    return log


def test_a_table_gives_what_a_file_gives_and_no_output_has_the_password(postgres, log, cli):
    log.to_parquet("log.parquet")
    url = postgres.url.replace(postgres.url.split(":")[2].rpartition("@")[0], postgres.password)  # as it is pasted
    theirs = cli("monitor log.parquet", ROLES, "--json")
    ours = cli("monitor", url, '--table or"ders;--', ROLES, "--json --report r.html --prometheus m.prom")
    assert json.loads(ours.out)["table"] == json.loads(theirs.out)["table"]
    pd.DataFrame({"order": ["x"], "was": ["late"]}).to_csv("labels.csv")
    said = [
        ours,
        cli("patch fit", url, "--table ml.log", ROLES, "--out m"),
        cli("patch apply m", url, "--table ml.log --out o.csv"),
    ]
    assert len(pd.read_csv("o.csv")) == len(log)
    for words in ("", "--table none", "--table ml.none", "--table ml.log --id order --labels labels.csv", url):
        said.append(cli("monitor", url, ROLES, words, status=2))
    with zipfile.ZipFile("m") as model:
        written = [Path("r.html").read_text(), Path("m.prom").read_text(), str(list(map(model.read, model.namelist())))]
    assert "reader:***@" in str(said) and "s3cr" not in str([said, written])


def test_a_wrong_password_and_a_server_that_is_down_get_one_line(postgres, cli):
    wrong = postgres.url.replace("s3cr", "s3cr0")
    assert "authentication failed" in cli("monitor", wrong, "--table t", ROLES, status=2).err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        down = f"postgresql://reader@127.0.0.1:{silent.getsockname()[1]}/db?password=s3cr#t"
        with pytest.raises(cp.UserError, match="refused") as caught:
            cp.monitor(down, "was", "said")
    assert "s3cr" not in "".join(traceback.format_exception(caught.value))


def test_a_lost_server_leaves_nothing_and_a_view_cannot_write(postgres, log, cli, monkeypatch, request):
    postgres.owner.execute(
        """CREATE FUNCTION cut() RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend(pg_backend_pid())';
        CREATE VIEW lost AS SELECT at, said, was, shop, p, size, "order", CASE WHEN at > '2024-04-03' THEN cut() END
        FROM "or""ders;--";
        CREATE SEQUENCE seen; GRANT ALL ON seen TO reader;
        CREATE VIEW writing AS SELECT *, nextval('seen') FROM "or""ders;--" """
    )
    assert "read-only" in cli("monitor", postgres.url, "--table writing", ROLES, status=2).err
    cli("patch fit", postgres.url, '--table or"ders;--', ROLES, "--out m")
    monkeypatch.setattr("cgem_patching.sources.engine.databases.CELLS_A_PIECE", 2000)
    assert "Cannot read" in cli("patch apply m", postgres.url, "--table lost --out o.csv", status=2).err
    request.getfixturevalue("small_samples")
    assert "Cannot read" in cli("monitor", postgres.url, "--table lost", ROLES, "--prometheus m.prom", status=2).err
    assert [path.name for path in Path().iterdir()] == ["m"]
