name: softmax_margin
class: SoftmaxMargin
wrong_cost: 1.0 # of any wrong tag
o_cost: 2.0 # added for O where the gold tag is an entity's
