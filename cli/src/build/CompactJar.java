import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Rewrites the command's jar so that it starts sooner and packs smaller.
 *
 * <p>picocli's class files are for Java 5, and the JVM cannot keep such classes linked in a class
 * archive. They become class files for Java 8. The names of local variables, which only a debugger
 * reads, are left out. And no entry is compressed, since the archives and the npm package compress
 * the whole jar better.
 */
final class CompactJar {
  private CompactJar() {}

  public static void main(String[] args) throws IOException {
    Path jar = Path.of(args[0]);
    Path draft = Path.of(args[0] + ".tmp");
    try (ZipFile in = new ZipFile(jar.toFile());
        ZipOutputStream out =
            new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
      for (ZipEntry entry : Collections.list(in.entries())) {
        byte[] content = in.getInputStream(entry).readAllBytes();
        store(
            out,
            entry,
            entry.getName().endsWith(".class")
                ? compact(content, entry.getName().startsWith("picocli/"))
                : content);
      }
    }
    Files.move(draft, jar, StandardCopyOption.REPLACE_EXISTING);
  }

  private static byte[] compact(byte[] classFile, boolean raiseVersion) {
    ClassWriter writer = new ClassWriter(raiseVersion ? ClassWriter.COMPUTE_FRAMES : 0);
    ClassVisitor editor =
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public void visit(
              int version,
              int access,
              String name,
              String signature,
              String parent,
              String[] interfaces) {
            super.visit(
                raiseVersion ? Opcodes.V1_8 : version, access, name, signature, parent, interfaces);
          }

          @Override
          public MethodVisitor visitMethod(
              int access, String name, String type, String signature, String[] exceptions) {
            return new MethodVisitor(
                Opcodes.ASM9, super.visitMethod(access, name, type, signature, exceptions)) {
              @Override
              public void visitLocalVariable(
                  String variable,
                  String descriptor,
                  String generic,
                  Label start,
                  Label end,
                  int index) {}
            };
          }
        };
    new ClassReader(classFile).accept(editor, 0);
    return writer.toByteArray();
  }

  private static void store(ZipOutputStream out, ZipEntry original, byte[] content)
      throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(content);
    ZipEntry entry = new ZipEntry(original.getName());
    entry.setTimeLocal(original.getTimeLocal());
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(content.length);
    entry.setCrc(checksum.getValue());
    out.putNextEntry(entry);
    out.write(content);
  }
}
