"""A folder of days through pandas and NannyML's CBPE: `python nannyml_folder.py FOLDER FIRST_UNLABELED_DAY`."""

import os
import sys
import warnings

import pandas as pd

if __name__ == "__main__":
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    warnings.simplefilter("ignore")
    import nannyml

    log = pd.read_parquet(sys.argv[1], columns=["time", "score", "predicted", "actual"])
    known = log["time"] < pd.Timestamp(sys.argv[2])
    estimator = nannyml.CBPE(
        y_pred_proba="score",
        y_pred="predicted",
        y_true="actual",
        metrics=["accuracy", "f1", "roc_auc"],
        timestamp_column_name="time",
        chunk_period="D",
        problem_type="classification_binary",
    )
    estimator.fit(log[known].astype({"actual": int}))
    print(estimator.estimate(log[~known].drop(columns="actual")).to_df())
