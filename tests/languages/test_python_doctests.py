from legoflow_curator.languages.python import doctests


def test_a_projects_own_syntax_warnings_do_not_reach_the_user(recwarn):
    before = b'def digits():\n    """Finds them."""\n    return "\\d"\n'
    after = before.replace(b'them."""', b'them.\n\n    >>> digits()\n    2\n    """')
    assert "digits" in doctests.split(before, after).part.decode()
    assert not recwarn.list
