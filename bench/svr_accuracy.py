"""Held-out aRRMSE of the tuned multiple-kernel model and the tuned single-RBF SVR.

Each set is split once at random: two thirds of its rows, or at most 2,000, for training and
tuning, and up to 2,000 others for the error.

python bench/svr_accuracy.py [NAME ...]
"""

import sys
import time

import numpy as np

import mtritc
import real_data

ratios = []
for name in sys.argv[1:] or real_data.TARGETS:
    rows = min(2000, 2 * len(real_data.load(name)[0]) // 3)
    X, Y, X_test, Y_test = real_data.standardized_split(name, rows)
    errors, line = [], f"{name:20}"
    for label, model in (("RBF", mtritc.SVRCV()), ("bank", mtritc.SVRCV(kernels="auto"))):
        start = time.perf_counter()
        model.fit(X, Y)
        seconds = time.perf_counter() - start
        errors.append(100 * mtritc.metrics.arrmse(Y_test, model.predict(X_test), Y.mean(axis=0)))
        line += f"{label} {errors[-1]:5.1f} in {seconds:5.1f} s   "
    ratios.append(errors[1] / errors[0])
    print(f"{line}ratio {ratios[-1]:.3f}", flush=True)
print(f"geometric mean of the ratios: {np.exp(np.mean(np.log(ratios))):.3f}")
