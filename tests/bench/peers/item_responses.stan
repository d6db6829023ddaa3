data {
  int N, J, K;
  array[N] int g, item, y;
}
parameters {
  vector<lower=0>[K] a;
  vector[K] b;
  vector[J] theta;
}
model {
  theta ~ std_normal();
  a ~ lognormal(0, 0.5);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(a[item] .* (theta[g] - b[item]));
}
