import jax
import jax.numpy as jnp


@jax.jit
def step(weights, x):
    return weights - jax.grad(lambda w: jnp.tanh(x @ w).sum())(weights)


weights = jax.random.normal(jax.random.key(0), (64, 64))
for _ in range(5):
    weights = step(weights, jnp.ones((8, 64))).block_until_ready()
