data {
  int J;
  vector[J] y, se;
}
parameters {
  real a;
  real<lower=0> sigma;
  vector[J] z;
}
model {
  z ~ std_normal();
  a ~ normal(0, 5);
  sigma ~ cauchy(0, 5);
  y ~ normal(a + sigma * z, se);
}
