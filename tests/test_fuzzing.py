"""A quick, seeded run of the fuzzer, with the seeds that once found a fault."""

import fuzzing


def test_any_file_is_read_or_refused(app, tmp_path):
    for seed in range(30):
        fuzzing.check_file(seed, app, tmp_path)


def test_no_row_is_dropped_in_silence():
    for seed in range(500):
        fuzzing.check_layout(seed)


def test_any_page_gives_tables_or_none():
    for seed in (*range(200), 32468, 62171, 405341, 448498):
        fuzzing.check_pages(seed)
