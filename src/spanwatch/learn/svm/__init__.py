"""An exact Gaussian SVM: a two-level SMO that computes kernel values and never stores them."""
