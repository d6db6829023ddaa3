data {
  int N;
  array[N] real x;
  vector[N] y;
}
parameters {
  real<lower=0> a, b, sigma;
}
model {
  matrix[N, N] S = add_diag(gp_exp_quad_cov(x, a, b), square(sigma));
  a ~ std_normal();
  b ~ gamma(5, 5);
  sigma ~ std_normal();
  y ~ multi_normal_cholesky(rep_vector(0, N), cholesky_decompose(S));
}
