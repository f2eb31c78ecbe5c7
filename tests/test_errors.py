import pickle

from docindex.errors import InputError, Step


def test_each_front_end_words_the_step_in_its_own_terms_also_from_another_process():
    error = pickle.loads(pickle.dumps(InputError("No {field}.", Step.USE_FILTER, "source")))
    assert str(error) == "No {field}. To filter by source, use --source."
    assert error.worded({Step.USE_FILTER: "Give {0}=."}) == "No {field}. Give source=."
    assert error.worded({}) == "No {field}."
