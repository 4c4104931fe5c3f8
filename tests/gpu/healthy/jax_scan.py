import jax
import jax.numpy as jnp

loop = jax.jit(
    lambda x: jax.lax.scan(lambda c, _: (jnp.sort(jnp.sin(c @ c)), c.sum()), x, length=9)
)
for size in (16, 32, 16):
    jax.device_get(loop(jax.device_put(jnp.ones((size, size)))))
