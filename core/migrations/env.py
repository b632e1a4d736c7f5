"""Alembic runs this. The connection, and its transaction, are `schema.migrate`'s."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
