"""Loads a workbook into ClickHouse with fastexcel. Arguments: the file, and the URL of an INSERT of an Arrow stream."""
import http.client
import sys
import urllib.parse

import fastexcel
import pyarrow

path, address = sys.argv[1], urllib.parse.urlsplit(sys.argv[2])
types = {
    "order_id": "int", "customer_id": "int", "reference": "string", "status": "string", "country": "string",
    "product": "string", "quantity": "int", "price": "float", "ordered_on": "date", "updated_at": "datetime",
    "note": "string",
}
rows = fastexcel.read_excel(path).load_sheet(0, dtypes=types, eager=True)
# Arrow rounds a float to the nearest decimal, where ClickHouse would cut it.
rows = rows.set_column(rows.schema.get_field_index("price"), "price", rows["price"].cast(pyarrow.decimal128(9, 2)))
stream = pyarrow.BufferOutputStream()
with pyarrow.ipc.new_stream(stream, rows.schema) as writer:
    writer.write_batch(rows)
server = http.client.HTTPConnection(address.hostname or "", address.port)
login = {"X-ClickHouse-User": address.username or "", "X-ClickHouse-Key": urllib.parse.unquote(address.password or "")}
server.request("POST", "/?" + address.query, memoryview(stream.getvalue()), login)
reply = server.getresponse()
if reply.status != 200:
    sys.exit(reply.read().decode())
