# Softmax-margin for missed entities alone, at a cost that grows while dev recall lags.
name: adaptive_margin
class: AdaptiveMargin
