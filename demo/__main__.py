"""The two small steps around `make demo`: check Java before spark-submit does, and show the scores."""

import sys

import pandas as pd

from rsbe.errors import RsbeError
from rsbe.spark.session import check_java

if sys.argv[1] == "check":
    try:
        check_java()
    except RsbeError as error:
        sys.exit(str(error))
else:
    scores = pd.read_csv(sys.argv[2])
    scores["text"] = scores.text.fillna("").str.replace(r"\s+", " ", regex=True).str[:60].str.ljust(60)
    print("\nThe sample is model-written: no review in it is a real customer's.\n")
    print(scores[["style", "fake_probability", "flagged", "status", "text"]].round(3).to_string(index=False, na_rep=""))
