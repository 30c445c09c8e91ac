// A Dirichlet tilted by 1 + sigma H, or by exp(sigma H).
data {
  int<lower=2> m;
  vector<lower=0>[m] alpha;
  real sigma;
  int<lower=0, upper=1> exponential;
}
parameters {
  simplex[m] p;
}
model {
  p ~ dirichlet(alpha);
  target += exponential ? sigma * dot_self(p) : log1p(sigma * dot_self(p));
}
