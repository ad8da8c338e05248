// Prints what LLVM's descriptions say of instructions, which its C interface does not tell.
// Each line of the input is an encoding in hexadecimal. Each line of the output has, with tabs between them: the text,
// the operands that are written (with * if tied to one that is read), those that are read, the implicit writes, and
// the implicit reads. The line is empty if the encoding is no instruction.
#include <iostream>
#include <memory>

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

static bool is_tied(const MCInstrDesc &description, unsigned written) {
    for (unsigned i = 0; i < description.getNumOperands(); i++)
        if (description.getOperandConstraint(i, MCOI::TIED_TO) == static_cast<int>(written))
            return true;
    return false;
}

static void describe(const MCInst &instruction, const MCInstrDesc &description, const MCRegisterInfo &registers) {
    auto print_register = [&](MCRegister number, const char *mark) { outs() << registers.getName(number) << mark << " "; };
    for (bool are_written : {true, false}) {
        outs() << "\t";
        for (unsigned i = 0; i < instruction.getNumOperands(); i++) {
            const MCOperand &operand = instruction.getOperand(i);
            if (operand.isReg() && operand.getReg() && (i < description.getNumDefs()) == are_written)
                print_register(operand.getReg(), are_written && is_tied(description, i) ? "*" : "");
        }
    }
    for (ArrayRef<MCPhysReg> implicit : {description.implicit_defs(), description.implicit_uses()}) {
        outs() << "\t";
        for (MCPhysReg number : implicit)
            print_register(number, "");
    }
}

int main(int argc, char **argv) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    Triple triple("amdgcn-amd-amdhsa");
    std::string fault;
    const Target *target = TargetRegistry::lookupTarget(triple, fault);
    if (argc != 2 || !target) {
        errs() << "Usage: describe TARGET < encodings\n" << fault;
        return 2;
    }
    std::unique_ptr<MCRegisterInfo> registers(target->createMCRegInfo(triple));
    std::unique_ptr<MCAsmInfo> syntax(target->createMCAsmInfo(*registers, triple, MCTargetOptions()));
    std::unique_ptr<MCSubtargetInfo> gpu(target->createMCSubtargetInfo(triple, argv[1], ""));
    std::unique_ptr<MCInstrInfo> descriptions(target->createMCInstrInfo());
    MCContext context(triple, syntax.get(), registers.get(), gpu.get());
    std::unique_ptr<MCDisassembler> disassembler(target->createMCDisassembler(*gpu, context));
    std::unique_ptr<MCInstPrinter> printer(target->createMCInstPrinter(triple, 0, *syntax, *descriptions, *registers));
    for (std::string line; std::getline(std::cin, line); outs() << "\n") {
        std::string bytes = fromHex(line), text;
        MCInst instruction;
        uint64_t size = 0;
        if (disassembler->getInstruction(instruction, size, arrayRefFromStringRef(bytes), 0, nulls()) ==
            MCDisassembler::Fail)
            continue;
        raw_string_ostream stream(text);
        printer->printInst(&instruction, 0, "", *gpu, stream);
        outs() << StringRef(text).trim();
        describe(instruction, descriptions->get(instruction.getOpcode()), *registers);
    }
    return 0;
}
