data {
  int N, J;
  array[N] int g;
  vector[N] x;
  array[N] int y;
}
parameters {
  real a, b;
  real<lower=0> sigma;
  vector[J] z;
}
model {
  vector[J] u = a + sigma * z;
  z ~ std_normal();
  a ~ normal(0, 5);
  b ~ normal(0, 5);
  sigma ~ normal(0, 2);
  y ~ bernoulli_logit(u[g] + b * x);
}
