"""Logistic regression for choosing among candidates, with a normal prior on the weights.

A question is one unknown text, and has a row of features for each candidate. A row's weighted sum is that candidate's
log-likelihood ratio. The fit maximises the probability of the true answers under Bayes's rule, with even prior odds
that some candidate wrote the text. With one candidate for each question, this is plain logistic regression.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

# The fit counts as converged once the gradient of its loss is shorter than this.
_TOLERANCE = 0.01


class Answers(NamedTuple):
    """The truth for each row of features.

    Attributes:
        questions: The number of the row's question.
        is_author: Whether the row's candidate wrote the text.
        weights: How many questions the row's question counts for.
    """

    questions: np.ndarray
    is_author: np.ndarray
    weights: np.ndarray


def fit_logistic(
    features: np.ndarray, answers: Answers, prior_means: np.ndarray, prior_deviations: np.ndarray
) -> np.ndarray:
    """Return a weight for each column of `features`: the most probable ones, given the answers and the prior.

    Each weight has a normal prior with the given mean and standard deviation. No intercept is added, so `features`
    needs a column of ones if there is to be one.
    """
    _, first_rows, questions = np.unique(answers.questions, return_index=True, return_inverse=True)
    sum_by_question = sparse.csr_matrix((np.ones(len(questions)), (questions, range(len(questions)))))
    question_weights = answers.weights[first_rows]
    log_priors = -np.log(np.bincount(questions))[questions]
    precisions = prior_deviations**-2.0

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log posterior, and each row's probability."""
        log_odds = np.minimum(features @ weights + log_priors, 100)
        totals = 1 + sum_by_question @ np.exp(log_odds)
        loss = question_weights @ np.log(totals) - (answers.weights * answers.is_author) @ log_odds
        return loss + precisions @ (weights - prior_means) ** 2 / 2, np.exp(log_odds) / totals[questions]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, probabilities = evaluate(weights)
        errors = answers.weights * (probabilities - answers.is_author)
        return loss, errors @ features + precisions * (weights - prior_means)

    def hessian(weights: np.ndarray) -> np.ndarray:
        roots = np.sqrt(evaluate(weights)[1])[:, None]
        by_row = features * (roots * np.sqrt(answers.weights)[:, None])
        by_question = sum_by_question @ (by_row * roots)
        return by_row.T @ by_row - by_question.T @ by_question + np.diag(precisions)

    fitted = optimize.minimize(
        loss_and_gradient, prior_means, method="trust-exact", jac=True, hess=hessian, tol=_TOLERANCE
    )
    return fitted.x
