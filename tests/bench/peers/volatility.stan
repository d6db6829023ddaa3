data {
  int N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=-1, upper=1> b;
  real<lower=0> sigma;
  vector[N] z;
}
model {
  vector[N] h = sigma * z;
  h[1] /= sqrt(1 - b * b);
  for (t in 2:N) {
    h[t] += b * h[t - 1];
  }
  z ~ std_normal();
  a ~ normal(0, 5);
  sigma ~ normal(0, 2);
  y ~ normal(0, exp((a + h) / 2));
}
