from spellchecker import SpellChecker

from bioblind.qc.leaks import english


def test_the_dictionary_is_the_one_that_pyspellchecker_loads():
    assert english._counts() == dict(SpellChecker().word_frequency.dictionary)
