"""Figures from the two papers. CLARET's accuracies are from its table 3."""

CLARET_SETS = "yahoo agnews 20news dbpedia yelp emotion amazon sst2 situation comment".split()  # noqa: SIM905
CLARET = {
    "claret-task": (56.1, 77.4, 57.2, 83.0, 83.4, 28.4, 78.4, 85.5, 11.5, 21.8),
    "claret-external": (57.3, 72.7, 51.7, 84.9, 87.9, 27.6, 89.5, 80.1, 30.5, 23.3),
    "claret-task-external": (61.6, 84.5, 58.3, 92.7, 86.5, 27.1, 86.2, 84.1, 37.2, 25.9),
}
CLARET_BASELINES = {
    "BM25": (39.6, 69.7, 31.1, 68.6, 49.5, 13.2, 52.0, 52.2, 14.0, 15.1),
    "0SHOT-TC": (24.9, 67.8, 19.0, 58.0, 71.0, 21.1, 78.3, 68.6, 20.1, 22.3),
    "NatCat": (48.6, 74.9, 44.8, 85.3, 50.1, 10.7, 50.8, 50.5, 27.4, 22.0),
}
CLARET_MILLISECONDS = (22, 15, 3)  # its table 4: 0SHOT-TC, NatCat and CLARET

# Sarkar, Feng and Santu's micro F1 on camera 1, camera 2, cellphone, DVD and MP3.
TOPIC_BASELINES = {
    "GFLM-Word": (47.1, 49.7, 50.4, 48.6, 51.4),
    "GFLM-Sentence": (46.0, 49.4, 49.7, 47.3, 50.9),
    "words, Euclidean": (12.0, 8.4, 8.2, 9.6, 5.8),
    "words, cosine": (11.8, 9.1, 7.4, 10.0, 6.6),
    "mean, Euclidean": (14.2, 7.8, 8.4, 9.6, 5.3),
    "mean, cosine": (12.7, 9.5, 6.8, 10.8, 6.9),
}
