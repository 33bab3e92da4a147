def test_scores_reach_nbgraders_gradebook(small):
    small.hand_in("right", small.work())
    small.hand_in("wrong", small.work(total="total = 5"))
    small.hand_in("untouched", small.work(solved=False))
    small.grade()
    with small.gradebook() as book:
        scores = {each.student_id: each.score for each in book.assignment_submissions("hw")}
    assert scores == {"right": 5, "wrong": 3, "untouched": 0}
