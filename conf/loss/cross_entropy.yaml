name: cross_entropy
class: CrossEntropy
