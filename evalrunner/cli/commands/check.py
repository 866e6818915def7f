"""`evalrunner check`: validates the inputs of an evaluation, without scoring, writing or logging anything."""

from argparse import Namespace

import hydra.version

from evalrunner.cli import output
from evalrunner.cli.settings import create_composer, parse_overrides
from evalrunner.config.suites import SuiteConfig, compose_suite_or_config
from evalrunner.task_api.task import Config
from evalrunner.utils.imports import extend_import_path
lazy from evalrunner.evaluation import unused_settings
lazy from evalrunner.runner.file_check import check_input_files
lazy from evalrunner.suite.checks import check_suites
lazy from evalrunner.suite.settings import build_job_config


def run_command(arguments: Namespace) -> int:
    """Print the errors and notes of every input file. Return 1 if an evaluation would reject one, and 0 otherwise."""
    hydra.version.setbase("1.3")
    composer = create_composer(arguments)
    config = compose_suite_or_config(composer, parse_overrides(arguments.words), mode=None)
    with extend_import_path(composer.user_directories):
        if isinstance(config, SuiteConfig):
            return _check_suite(config)
        unused_settings.check_before_reading([config])
        return _check_files(config)


def _check_suite(suite: SuiteConfig) -> int:
    check_suites([suite])
    exit_codes = []
    for index, (name, config) in enumerate(suite.datasets.items()):
        output.print_dataset_heading(name, is_first=index == 0)
        exit_codes.append(_check_files(build_job_config(name, config)))
    return max(exit_codes)


def _check_files(config: Config) -> int:
    shared_result, run_results = check_input_files(config)
    output.print_check_results(shared_result, run_results)
    return 1 if any(result.errors for result in (shared_result, *run_results)) else 0
