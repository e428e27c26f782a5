"""JudgedQuiz: answer a look-up question of several steps, before a judge."""
