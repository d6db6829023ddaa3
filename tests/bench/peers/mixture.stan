data {
  int N;
  vector[N] y;
}
parameters {
  vector<lower=[negative_infinity(), 0]'>[2] a;
  real<lower=0, upper=1> b;
  real<lower=0> sigma;
}
model {
  a ~ normal(0, 5);
  b ~ beta(2, 2);
  sigma ~ normal(0, 2);
  for (i in 1:N) {
    target += log_mix(b, normal_lpdf(y[i] | a[1] + a[2], sigma), normal_lpdf(y[i] | a[1], sigma));
  }
}
