"""Logging to MLflow. No other package imports it."""

from automl_imb.tracking.tracker import Tracker

__all__ = ["Tracker"]
