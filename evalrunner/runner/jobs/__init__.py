"""Runs many evaluations as jobs on a Hydra launcher, and reuses those that are unchanged.

The entry point is `executor.execute_job_groups`. Its caller names the jobs and summarizes their results.
"""
