import jax
import jax.numpy as jnp

jax.lax.conv(jnp.ones((2, 8, 32, 32)), jnp.ones((8, 8, 3, 3)), (1, 1), "SAME").block_until_ready()
jnp.linalg.svd(jnp.eye(32))[0].block_until_ready(), jnp.fft.fft(jnp.ones(64)).block_until_ready()
