/* Functions of a model that have no vector form. Each gives NaN outside its domain. */
#ifndef GM_VM_SCALAR_FUNCTIONS_H
#define GM_VM_SCALAR_FUNCTIONS_H

/* It has the sign of `b`. */
double gm_modulo(double a, double b);
double gm_log_beta(double a, double b);
double gm_log_choose(double n, double k);

/* These ignore their second argument. */
double gm_log_gamma(double x, double unused);
double gm_log_phi(double x, double unused);
double gm_digamma(double x, double unused);

#endif
