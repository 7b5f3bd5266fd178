import pytest


@pytest.mark.parametrize(
    ("paid", "limit", "told"),
    [
        (1234567.25, 1234567.5, "1234567.25 > 1234567.5"),
        (0.1 + 0.2, 0.3, "0.30000000000000004 > 0.3"),
        (75.0, 1e20, "75 > 1e+20"),
    ],
)
def test_an_explanation_has_every_digit_that_could_decide(load, paid, limit, told):
    text = "{params: {limit: 0.5}, states: {a: {on: {pay: {if: event.sum > limit, to: a}}}}}"
    run = load(text, params={"limit": limit}).start(explain=True)
    assert run.send("pay", sum=paid).explain().endswith(f"=>  {told}")


def test_a_table_made_from_params_is_told_whole_and_follows_a_tuning(load):
    text = """
        params: {sizes: [1, 2]}
        define: {doubled: '[2 * size for size in sizes]'}
        states: {a: {on: {pay: {if: event.sum in doubled, to: a}}}}
    """
    for sizes, told in (([1, 2], "4 in [2, 4]"), ([3], "4 in [6]")):
        run = load(text, params={"sizes": sizes}).start(explain=True)
        assert run.send("pay", sum=4).explain().endswith(f"=>  {told}")
