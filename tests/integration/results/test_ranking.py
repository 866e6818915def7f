"""Ranks agree across outputs."""

import re
from pathlib import Path

import pandas as pd


def test_sweep_summary_ranks_ties_as_ranking_csv(cli):
    Path("scores.csv").write_text("view,system,metric,value\nv,a,acc,0.9\nv,b,acc,0.9\nv,c,acc,0.5\nv,d,acc,0.1\n")
    cli("-m", "task=scores", "task.table=scores.csv", "task.n=10,20", "out=sweep", "report.formats=[]", "tracking=none")
    summary_ranks = re.findall(r"(?m)^{(\w)} &.*?\((\d)\)", Path("sweep/summary.tex").read_text())
    ranking = pd.read_csv(min(Path("sweep").glob("*/ranking.csv")), dtype=str)
    assert summary_ranks == list(zip(ranking["system"], ranking["rank"], strict=True))
    assert ranking["rank"].tolist() == ["1", "1", "2", "3"]
