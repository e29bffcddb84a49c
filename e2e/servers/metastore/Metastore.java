// A real Hive metastore on loopback, from PySpark's own jars. Hive's main class would listen on every address.
// It keeps its records in memory, and its warehouse in the working folder.
//   java -cp "$SPARK_HOME/jars/*" Metastore.java PORT
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

public class Metastore {
  public static void main(String[] args) throws Exception {
    System.setProperty("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
    System.setProperty("hive.metastore.warehouse.dir", "file://" + new File("warehouse").getAbsolutePath());
    System.setProperty("hive.metastore.schema.verification", "false");
    System.setProperty("datanucleus.schema.autoCreateAll", "true");
    System.setProperty("datanucleus.connectionPoolingType", "DBCP");
    // Derby locks rows even for reading, so rivals deadlock where other databases would not. They are tried again.
    System.setProperty("derby.locks.deadlockTimeout", "1");
    System.setProperty("hive.hmshandler.retry.interval", "100ms");
    var conf = new HiveConf();
    conf.setClassLoader(Metastore.class.getClassLoader());
    conf.setClass("fs.s3a.impl", EmptyBuckets.class, FileSystem.class);
    var handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("loopback", conf, false), false);
    TxnDbUtil.prepDb(conf); // It makes the tables of the locks, which Iceberg's writers take.
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    var processor = new ThriftHiveMetastore.Processor<>(handler);
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(processor)).serve();
  }

  // These jars have no client for S3. So that tables can lie there, the metastore gets buckets in which every folder
  // exists and is empty, and nothing that it does has an effect.
  public static class EmptyBuckets extends RawLocalFileSystem {
    private URI bucket;

    @Override public void initialize(URI uri, Configuration conf) throws IOException {
      super.initialize(uri, conf);
      bucket = URI.create("s3a://" + uri.getAuthority());
    }

    @Override public URI getUri() { return bucket == null ? super.getUri() : bucket; }
    @Override public FileStatus getFileStatus(Path path) { return new FileStatus(0, true, 1, 0, 0, makeQualified(path)); }
    @Override public FileStatus[] listStatus(Path path) { return new FileStatus[0]; }
    // It is asked this of the two ends of a rename, which it then leaves out.
    @Override public boolean exists(Path path) { return false; }
    @Override public boolean mkdirs(Path path) { return true; }
    @Override public boolean mkdirs(Path path, FsPermission permission) { return true; }
    @Override public boolean rename(Path from, Path to) { return true; }
    @Override public boolean delete(Path path, boolean recursive) { return true; }
  }
}
