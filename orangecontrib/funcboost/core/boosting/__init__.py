"""AdaBoost, neighbor boosting and LogitBoost."""
